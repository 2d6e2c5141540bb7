# The last stage of the bundled `en`: rows of the kinds that fail on dev, and changes of topic. Windows are whole here,
# because under `short_windows` only follow-ups get a longer one, which suggests that a long history needs an edit.
start_from: runs/en-chat2/adapter
model: {min_confidence: 0.7}
lora: {rank: 48, alpha: 64}
frozen_layers: 6

train:
  - {data: "chat:en", where: {batch: [tidy-15, tidy-16, untidy-18, untidy-19]}, noise: {lengthen: 0.1}}
  - {data: "chat:en", where: {style: [tidy, untidy], turn: [2, 3, 4]}, make: new_topic, size: 250}
  - {data: "chat:en", where: {kind: [complete], turn: [3, 4, 5]}, size: 150}
  - {data: "chat:en", where: {style: [database]}, size: 250}
  - {data: canard, split: validation, split_by: title, size: 200}

dev:
  - {data: "chat:en"}
metric: right
max_needless_edits: 2

seed: 4
epochs: 1
batch_size: 32
learning_rate: 2.5e-4
head_learning_rate: 3.0e-4
dropout: 0
eval_steps: 5000
