# The second stage of the bundled `zh`. The stage before costs it some of its skill at chats, so this one is mostly chats.
start_from: runs/zh/adapter
model: {span_stops: 。！？；：, length_bonus: 0.03, insert_from: 0.35}
lora: {rank: 32, alpha: 48}
frozen_layers: 3

train:
  - {data: "chat:zh", where: {batch: [tidy-20, tidy-21, tidy-22, tidy-23, tidy-24, untidy-16, untidy-17, untidy-18]}}
  - data: chat:zh
    where:
      batch: [tidy-01, tidy-02, tidy-03, tidy-04, tidy-05, tidy-06, tidy-07, tidy-08, tidy-09, tidy-10, tidy-11, tidy-12,
              tidy-13, tidy-14, tidy-15, untidy-01, untidy-02, untidy-03, untidy-04, untidy-05, untidy-06, untidy-07,
              untidy-08, untidy-09, untidy-10, untidy-11, untidy-12]
    size: 10000
  - {data: "chat:zh", where: {style: [database]}, size: 2500, noise: {drop_answers: 0.3}}
  - {data: rewrite, size: 4000, noise: {restyle: 0.15}}
  - {data: restoration, split: validation, rows: ":-500", size: 1800}
  - {data: restoration, split: validation, rows: ":-500", make: fed_back, size: 700}
short_windows: [64, 80, 96, 96, 128, 256]

dev:
  - {data: "chat:zh"}
  - {data: rewrite, rows: ":200"}
  - {data: restoration, rows: "-200:"}
metric: right
max_needless_edits: 7

seed: 2
epochs: 1
batch_size: 32
learning_rate: 5.0e-4
head_learning_rate: 7.0e-4
warmup: 0.02
dropout: 0
precision: int8
eval_steps: 5000
