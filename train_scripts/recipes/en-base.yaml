# A base-size English encoder, on a sample of the rows. No bundled model comes from it: see docs/models.md.
encoder: FacebookAI/roberta-base
model:
  window_style: chat
  max_context_tokens: 84
  max_edits: 3
  max_spans: 5
  connectives: 48
  head_size: 128
  hints: true
  late_hints: true
  change_head: true
  allow_repeats: false
  span_stops: ".?!"
lora: {rank: 32, alpha: 48}

train: [{data: "chat:en", size: 4000}]
dev: [{data: "chat:en"}]
metric: right
max_needless_edits: 4

epochs: 1
batch_size: 16
learning_rate: 6.0e-4
head_learning_rate: 1.5e-3
dropout: 0
precision: int8
eval_steps: 5000
