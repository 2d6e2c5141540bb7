# The last stage of the bundled `zh-small`: the chat window, planned edits, and assistant chats.
start_from: runs/zh-small
model: {window_style: chat, window: 256, max_edits: 3, max_spans: 5, late_hints: true, allow_repeats: false,
        span_stops: 。！？；：}

train:
  - {data: "chat:zh", where: {style: [tidy, untidy]}}
  - {data: "chat:zh", where: {style: [database]}, size: 2000, noise: {drop_answers: 0.5}}
  - {data: rewrite, size: 12000, noise: {drop_turn: 0.04, lengthen: 0.04, restyle: 0.25}}
  - {data: rewrite, make: fed_back, size: 600, noise: {restyle: 0.25}}
  - {data: restoration, split: validation, rows: ":-500", size: 1200}
short_windows: [64, 80, 80, 96, 128, 256]

dev:
  - {data: "chat:zh"}
  - {data: rewrite, rows: ":600"}
metric: right
max_needless_edits: 5

epochs: 2
batch_size: 48
learning_rate: 8.0e-4
head_learning_rate: 1.2e-3
warmup: 0.03
weight_decay: 0.05
eval_steps: 5000
