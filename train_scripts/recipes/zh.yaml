# The first stage of the bundled `zh`: from `zh-open`, with two corpora that grant no licence and new chat rows.
start_from: zh-open
model: {connectives: 32, length_bonus: 0.06}
lora: {rank: 32, alpha: 48}
frozen_layers: 3

train:
  - &rewrite {data: rewrite, noise: {drop_turn: 0.04, interrupt: 0.02, lengthen: 0.04, restyle: 0.25}}
  - *rewrite
  - {<<: *rewrite, make: fed_back, size: 1200}
  - {<<: *rewrite, make: new_topic, size: 500}
  - {<<: *rewrite, make: earlier_turn, size: 500}
  - {<<: *rewrite, make: short_reply, size: 200}
  - {data: restoration, split: validation, rows: ":-500", size: 5400, noise: {restyle: 0.1}}
  - {data: "chat:zh", where: {batch: [tidy-16, tidy-17, tidy-18, tidy-19, untidy-13, untidy-14, untidy-15]}}
  - {data: "chat:zh", where: {style: [database]}, size: 500, noise: {drop_answers: 0.5}}
short_windows: [64, 80, 80, 96, 128, 256]

dev:
  - {data: "chat:zh"}
  - {data: rewrite, rows: ":600"}
  - {data: restoration, rows: "-500:"}
metric: right
max_needless_edits: 7

seed: 1
epochs: 1
batch_size: 48
learning_rate: 7.0e-4
head_learning_rate: 8.0e-4
warmup: 0.02
dropout: 0
precision: int8
eval_steps: 5000
