# The fifth chat stage of the bundled `en`: fresh rows and a second pass over the second stage's, at a falling rate.
start_from: runs/en-chat4/adapter
lora: {rank: 48, alpha: 64}
frozen_layers: 3

train:
  - data: chat:en
    where:
      batch: [tidy-27, tidy-28, tidy-29, tidy-30, tidy-33, tidy-34, tidy-35, tidy-36, tidy-38, tidy-39, tidy-40, tidy-41,
              tidy-42, tidy-43, tidy-44, tidy-45, tidy-46, tidy-47, untidy-29, untidy-30, untidy-33, untidy-34, untidy-35,
              untidy-36, untidy-39, untidy-40, untidy-41, untidy-42, untidy-43, untidy-44, database-19, database-20]
  - data: chat:en
    where: {batch: [database-15, database-16, database-17, database-18]}
    noise: {drop_answers: 0.85}
  - data: chat:en
    where:
      batch: [tidy-02, tidy-04, tidy-06, tidy-08, tidy-10, tidy-11, tidy-12, tidy-13, tidy-14,
              untidy-02, untidy-04, untidy-06, untidy-07, untidy-08, untidy-09, untidy-10, untidy-11, untidy-12,
              untidy-13, untidy-14, untidy-15, untidy-16, untidy-17]
    size: 11000
  - data: chat:en
    where: {batch: [database-04, database-05, database-06, database-07, database-08, database-09]}
    noise: {drop_answers: 0.4}
  - {data: labelled/cosql.jsonl, where: {kind: [followup]}}
  - {data: labelled/cosql.jsonl, where: {kind: [complete]}, size: 600}
  - {data: labelled/oasst.jsonl, size: 300}
  - {data: canard, split: validation, split_by: title, size: 1500}
  - {data: canard/train_questions.jsonl.gz, where: {copyable: [true]}, rows: "8000:", size: 1000, avoid: title}
short_windows: [80, 96, 128, 160, 256]

dev:
  - {data: "chat:en"}
  - {data: canard, split_by: title, size: 100}
metric: right
max_needless_edits: 4

seed: 6
epochs: 1
batch_size: 48
learning_rate: 5.0e-4
head_learning_rate: 5.0e-4
warmup: 0.01
dropout: 0
eval_steps: 5000
