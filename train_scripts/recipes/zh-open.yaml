# The bundled `zh-open`, which sees openly licensed data alone. It is also the stage before `zh`.
encoder: google-bert/bert-base-chinese
encoder_layers: 10
model:
  window_style: chat
  window: 256
  max_edits: 3
  max_spans: 5
  connectives: 16
  head_size: 128
  hints: true
  late_hints: true
  change_head: true
  lowercase: true
  allow_repeats: false
  span_stops: 。！？；：
  length_bonus: 0.06
  insert_from: 0.35
lora: {rank: 32, alpha: 48}

train:
  - data: chat:zh
    where:
      batch: [tidy-01, tidy-02, tidy-03, tidy-04, tidy-05, tidy-06, tidy-07, tidy-08, tidy-09, tidy-10, tidy-11, tidy-12,
              tidy-13, tidy-14, tidy-15, untidy-01, untidy-02, untidy-03, untidy-04, untidy-05, untidy-06, untidy-07,
              untidy-08, untidy-09, untidy-10, untidy-11, untidy-12]
  - {data: "chat:zh", where: {style: [database]}, noise: {drop_answers: 0.5}}
  - {data: "chat:zh", where: {style: [tidy, untidy], turn: [1, 2]}, make: new_topic, size: 300}
  - {data: "chat:zh", where: {style: [tidy, untidy], turn: [1, 2]}, make: fed_back, size: 300}
  - {data: labelled/chase.jsonl}
  - {data: labelled/csrl.jsonl}
  - {data: labelled/oasst_zh.jsonl}
short_windows: [64, 80, 80, 96, 128, 256]

dev:
  - {data: "chat:zh"}
metric: right
max_needless_edits: 4

epochs: 1
batch_size: 24
learning_rate: 6.0e-4
head_learning_rate: 1.5e-3
warmup: 0.03
dropout: 0
precision: int8
eval_steps: 5000
