# The third chat stage of the bundled `en`: rows of the kinds that fail on dev, changes of topic, and the first stage's rows.
start_from: runs/en-chat2/adapter
lora: {rank: 48, alpha: 64}
frozen_layers: 3

train:
  - {data: "chat:en", where: {batch: [tidy-15, tidy-16, untidy-18, untidy-19]}}
  - data: chat:en
    where:
      batch: [tidy-00, tidy-01, tidy-03, tidy-05, tidy-07, tidy-09, untidy-01, untidy-03, untidy-05]
  - {data: "chat:en", where: {batch: [database-01, database-02, database-03]}, noise: {drop_answers: 1}}
  - {data: "chat:en", where: {batch: [tidy-02, tidy-04, untidy-02, untidy-04], turn: [2, 3, 4]}, make: new_topic, size: 250}
  - {data: "chat:en", where: {batch: [tidy-06, tidy-08, untidy-06, untidy-07]}, make: fed_back, size: 200}
  - {data: canard, split: validation, split_by: title, rows: "2000:", size: 500}
  - {data: qrecc/train_more.jsonl.gz, rows: "1400:2200", avoid: title}
  - {data: followup, rows: "450:", size: 200, noise: {restyle: 0.4}}
short_windows: [64, 80, 96, 96, 128, 224]

dev:
  - {data: "chat:en"}
  - {data: canard, split_by: title, size: 100}
metric: right
max_needless_edits: 4

seed: 4
epochs: 1
batch_size: 32
learning_rate: 5.0e-4
head_learning_rate: 7.0e-4
warmup: 0.04
keep_rate: true
dropout: 0
eval_steps: 5000
