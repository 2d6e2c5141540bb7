# The last stage of the bundled `zh`, at a low rate. Social chat needs more caution than assistant chat at one threshold.
start_from: runs/zh2/adapter
model: {length_bonus: 0.06, insert_from: 0.2}
lora: {rank: 32, alpha: 48}
frozen_layers: 4

train:
  - {data: "chat:zh", where: {batch: [tidy-16, tidy-17, tidy-18, tidy-19, untidy-13, untidy-14, untidy-15]}, size: 4000}
  - {data: "chat:zh", size: 3000}
  - {data: rewrite, size: 2000}
  - &restoration {data: restoration, split: validation, rows: ":-500"}
  - {<<: *restoration, make: unchanged, size: 2200}
short_windows: [64, 80, 96, 96, 128, 256]

dev:
  - {data: "chat:zh"}
metric: right
max_needless_edits: 4

seed: 3
epochs: 1
batch_size: 32
learning_rate: 2.5e-4
head_learning_rate: 3.5e-4
warmup: 0.03
dropout: 0
precision: int8
eval_steps: 5000
