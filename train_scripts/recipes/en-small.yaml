# The first stage of the bundled `en-small`: the first six layers of `en`, and its heads.
start_from: runs/en-chat2/adapter
teacher: runs/en-chat2/adapter
encoder_layers: 6
model: {window: 192}
lora: {rank: 48, alpha: 64}

train:
  - {data: "chat:en", where: {batch: [tidy-15, tidy-16, untidy-18, untidy-19, tidy-00]}}
  - {data: "chat:en", size: 7000}
  - {data: qrecc/train_more.jsonl.gz, rows: "1400:", size: 400}
  - {data: chats/mtbench101.jsonl.gz, unlabelled: true, size: 250}
short_windows: [64, 80, 96, 96, 128]

dev:
  - {data: "chat:en"}
metric: right
max_needless_edits: 4

seed: 3
epochs: 1
batch_size: 24
learning_rate: 9.0e-4
head_learning_rate: 1.2e-3
warmup: 0.03
dropout: 0
eval_steps: 5000
