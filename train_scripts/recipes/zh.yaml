# Stage two of the bundled `zh` model. Run zh-stage1 first, with its default output folder.
start_from: runs/zh-stage1/adapter
model: {connectives: 32, length_bonus: 0.06}
lora: {rank: 24, alpha: 32}

train:
  - {data: rewrite, size: 5400}
  - {data: restoration, split: validation, rows: ":-500", noise: {lengthen: 0.04, restyle: 0.15}}
  - {data: rewrite, make: fed_back, size: 600}
  - {data: rewrite, make: new_topic, size: 250}
  - {data: rewrite, make: short_reply, size: 200}
noise: {drop_turn: 0.08, interrupt: 0.04, ramble: 0.02, lengthen: 0.18, restyle: 0.35}

dev:
  - {data: rewrite, rows: ":600"}
  - {data: restoration, rows: "-500:"}
  - {data: rewrite, make: fed_back, size: 100}
  - {data: rewrite, make: new_topic, size: 80}
  - {data: rewrite, make: short_reply, size: 40}
max_needless_edits: 7

epochs: 2
batch_size: 32
learning_rate: 4.0e-4
head_learning_rate: 5.0e-4
dropout: 0
eval_steps: 1000
