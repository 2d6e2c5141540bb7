# The second chat stage of the bundled `en`, on rows that the first did not see.
start_from: runs/en-chat1/adapter
model: {late_hints: true}
lora: {rank: 48, alpha: 64}
frozen_layers: 4

train:
  - data: chat:en
    where:
      batch: [tidy-02, tidy-04, tidy-06, tidy-08, tidy-10, tidy-11, tidy-12, tidy-13, tidy-14,
              database-03, database-04, database-05, database-06, database-07, database-08, database-09,
              untidy-02, untidy-04, untidy-06, untidy-07, untidy-08, untidy-09, untidy-10, untidy-11, untidy-12,
              untidy-13, untidy-14, untidy-15, untidy-16, untidy-17]
  - {data: canard, split: validation, split_by: title, rows: "900:", size: 1100}
  - {data: canard/train_questions.jsonl.gz, where: {copyable: [true]}, rows: ":4000", size: 900, avoid: title}
  - {data: qrecc/train_more.jsonl.gz, rows: "900:1400", avoid: title}
  - {data: ikat/topics.jsonl.gz, where: {uses_persona: [false]}, size: 150}
  - {data: task, split_by: dialogue_id, size: 250}
  - {data: followup, rows: "300:450", noise: {restyle: 0.4}}
short_windows: [64, 80, 96, 96, 128, 224]

dev:
  - {data: "chat:en"}
  - {data: canard, split_by: title, size: 100}
metric: right
max_needless_edits: 4

seed: 2
epochs: 1
batch_size: 32
learning_rate: 5.5e-4
head_learning_rate: 1.0e-3
warmup: 0.02
dropout: 0
eval_steps: 5000
