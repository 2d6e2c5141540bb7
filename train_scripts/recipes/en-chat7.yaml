# The last stage of the bundled `en`: follow-ups to answers that were drawn from documents, and more of CoSQL.
start_from: runs/en-chat6/adapter
model: {span_stops: ".?!", insert_from: 0.2}
lora: {rank: 48, alpha: 64}
frozen_layers: 3

train:
  - {data: labelled/mtrag_synthetic.jsonl}
  - {data: labelled/cosql.jsonl, where: {kind: [followup]}}
  - {data: labelled/cosql.jsonl, where: {kind: [complete]}, size: 500}
  - {data: "chat:en", where: {style: [tidy, untidy]}, size: 3200}
  - {data: "chat:en", where: {style: [database]}, size: 1200, noise: {drop_answers: 0.85}}
  - {data: canard, split: validation, split_by: title, size: 600}
  - {data: canard/train_questions.jsonl.gz, where: {copyable: [true]}, size: 500, avoid: title}
  - {data: followup, rows: "100:", size: 150, noise: {restyle: 0.4}}
short_windows: [96, 112, 128, 160, 192]

dev:
  - {data: "chat:en"}
  - {data: canard, split_by: title, size: 100}
metric: right
max_needless_edits: 4

seed: 9
epochs: 1
batch_size: 48
learning_rate: 2.2e-4
head_learning_rate: 2.2e-4
dropout: 0
precision: int8
eval_steps: 5000
