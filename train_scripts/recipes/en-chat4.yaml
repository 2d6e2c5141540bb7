# The fourth chat stage of the bundled `en`: fresh rows, and real turns of CoSQL and Open Assistant that a model labelled.
start_from: runs/en-chat3/adapter
lora: {rank: 48, alpha: 64}
frozen_layers: 3

train:
  - data: chat:en
    where:
      batch: [tidy-17, tidy-18, tidy-19, tidy-20, tidy-21, tidy-22, tidy-23, tidy-24, tidy-25, tidy-26, tidy-31, tidy-32,
              tidy-37, untidy-20, untidy-21, untidy-22, untidy-23, untidy-24, untidy-25, untidy-26, untidy-27, untidy-28,
              untidy-31, untidy-32, untidy-37, untidy-38]
  - data: chat:en
    where: {batch: [database-10, database-11, database-12, database-13, database-14]}
    noise: {drop_answers: 0.85}
  - {data: labelled/cosql.jsonl, where: {kind: [followup]}}
  - {data: labelled/cosql.jsonl, where: {kind: [complete]}, size: 600}
  - {data: labelled/oasst.jsonl}
  - {data: canard/train_questions.jsonl.gz, where: {copyable: [true]}, rows: "4000:8000", size: 900, avoid: title}
  - {data: qrecc/train_more.jsonl.gz, rows: "2200:", avoid: title}
short_windows: [64, 80, 96, 128, 160, 256]

dev:
  - {data: "chat:en"}
  - {data: canard, split_by: title, size: 100}
metric: right
max_needless_edits: 4

seed: 5
epochs: 1
batch_size: 48
learning_rate: 5.5e-4
head_learning_rate: 6.0e-4
warmup: 0.02
keep_rate: true
dropout: 0
eval_steps: 5000
