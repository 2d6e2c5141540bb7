# The last stage of the bundled `en-small`, on more rows. `en` labels those that have no rewrite.
start_from: runs/en-small/adapter
teacher: runs/en-chat5/adapter
lora: {rank: 48, alpha: 64}
frozen_layers: 1

train:
  - {data: "chat:en", where: {style: [tidy, untidy]}, size: 29000}
  - {data: "chat:en", where: {style: [database]}, size: 4500, noise: {drop_answers: 0.5}}
  - {data: labelled/cosql.jsonl, size: 1200}
  - {data: labelled/oasst.jsonl}
  - {data: canard, split: validation, split_by: title, size: 700}
  - {data: chats/mtbench101.jsonl.gz, unlabelled: true, size: 300}
short_windows: [64, 80, 96, 128, 192]

dev:
  - {data: "chat:en"}
metric: right
max_needless_edits: 4

seed: 7
epochs: 1
batch_size: 48
learning_rate: 8.0e-4
head_learning_rate: 7.0e-4
warmup: 0.02
dropout: 0
eval_steps: 5000
