# A Chinese model that sees Rewrite alone, to test transfer to Restoration.
encoder: google-bert/bert-base-chinese
encoder_layers: 10
model: {max_spans: 3, connectives: 32, hints: true, change_head: true, lowercase: true, window: 192}
lora: {rank: 24, alpha: 32}

train:
  - {data: rewrite}
  - {data: rewrite, make: fed_back, size: 1600}
  - {data: rewrite, make: new_topic, size: 1000}
  - {data: rewrite, make: earlier_turn, size: 2000}
  - {data: rewrite, make: short_reply, size: 600}
  - &chat {data: chinese_dialogues, unlabelled: true, rows: "100:", make: shortened, size: 300, noise: {restyle: 0.2, drop_turn: 0.7}}
  - {<<: *chat, make: unshortened, size: 150}
  - {<<: *chat, make: new_topic, size: 100}
  - {<<: *chat, make: short_reply, size: 80}
noise: {drop_turn: 0.1, interrupt: 0.05, ramble: 0.02, lengthen: 0.18, restyle: 0.35}

dev:
  - {data: rewrite, rows: ":600"}
  - {data: rewrite, make: earlier_turn, size: 350, noise: {lengthen: 0.3}}
  - {data: rewrite, make: new_topic, size: 150}
  - {data: rewrite, make: short_reply, size: 50}
  - {data: rewrite, make: fed_back, size: 50}
# Dev's complete rows are made, and easier than real ones.
max_needless_edits: 1

epochs: 2
batch_size: 32
learning_rate: 7.0e-4
head_learning_rate: 1.0e-3
dropout: 0
eval_steps: 375
