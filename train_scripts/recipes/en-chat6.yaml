# The sixth chat stage of the bundled `en`: a short one at a low rate, with real rows, short histories and changes of topic.
start_from: runs/en-chat5/adapter
model: {length_bonus: 0.1, insert_from: 0.35, min_confidence: 0.6}
lora: {rank: 48, alpha: 64}
frozen_layers: 3

train:
  - {data: "chat:en", where: {style: [tidy, untidy]}, size: 3000}
  - {data: "chat:en", where: {turn: [1]}, size: 1000}
  - {data: "chat:en", where: {style: [tidy, untidy], turn: [1]}, make: new_topic, size: 300}
  - {data: "chat:en", where: {style: [database]}, size: 700, noise: {drop_answers: 0.85}}
  - {data: labelled/cosql.jsonl, where: {kind: [followup]}, size: 300}
  - {data: canard, split: validation, split_by: title, size: 1000}
  - {data: canard/train_questions.jsonl.gz, where: {copyable: [true]}, size: 800, avoid: title}
  - {data: qrecc, avoid: title, make: new_topic, size: 100}
  - {data: followup, rows: "100:", size: 200, noise: {restyle: 0.4}}
short_windows: [80, 96, 128, 160, 256]

dev:
  - {data: "chat:en"}
  - {data: canard, split_by: title, size: 100}
metric: right
max_needless_edits: 4

seed: 8
epochs: 1
batch_size: 48
learning_rate: 1.5e-4
head_learning_rate: 1.5e-4
dropout: 0
eval_steps: 5000
