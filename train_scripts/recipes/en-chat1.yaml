# The first chat stage of the bundled `en`: the chat window, planned edits, and a third of the `chat` rows.
start_from: runs/en-stage2/adapter
model: {window_style: chat, window: 256, max_edits: 3, max_spans: 5, allow_repeats: false}
lora: {rank: 48, alpha: 64}

train:
  - data: chat:en
    where:
      batch: [tidy-00, tidy-01, tidy-03, tidy-05, tidy-07, tidy-09, untidy-01, untidy-03, untidy-05, database-01, database-02]
  - {data: canard, split: validation, split_by: title, rows: ":900", noise: {untitle: 0.2}}
  - {data: qrecc/train_more.jsonl.gz, rows: ":900", avoid: title}
  - {data: followup, rows: "100:300", noise: {restyle: 0.4}}
short_windows: [72, 96, 96, 128, 256]

dev:
  - {data: "chat:en"}
  - {data: canard, split_by: title, size: 100}
metric: right
max_needless_edits: 4

epochs: 1
batch_size: 24
learning_rate: 7.0e-4
head_learning_rate: 1.2e-3
keep_rate: true
dropout: 0
eval_steps: 5000
