# The last stage of the bundled `en-small`: a shorter history, and follow-ups to answers that were drawn from documents.
start_from: runs/en-small2/adapter
model: {max_context_tokens: 80, span_stops: ".?!"}
lora: {rank: 48, alpha: 64}
frozen_layers: 1

train:
  - {data: labelled/mtrag_synthetic.jsonl}
  - {data: labelled/cosql.jsonl, where: {kind: [followup]}, size: 700}
  - {data: "chat:en", size: 8000}
  - {data: canard, split: validation, split_by: title, size: 400}

dev:
  - {data: "chat:en"}
metric: right
max_needless_edits: 4

seed: 10
epochs: 1
batch_size: 48
learning_rate: 4.0e-4
head_learning_rate: 3.5e-4
warmup: 0.03
dropout: 0
precision: int8
eval_steps: 5000
