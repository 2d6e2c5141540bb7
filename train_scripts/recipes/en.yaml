# Stage one of the bundled `en` model. CANARD's train split is not used; CAsT 2022 stays out, to stand for unseen corpora.
encoder: sentence-transformers/all-MiniLM-L12-v2
model: {max_spans: 3, connectives: 48, head_size: 128, hints: true, change_head: true, lowercase: true, window: 160}
lora: {rank: 48, alpha: 64}

train:
  - &canard {data: canard, split: validation, split_by: title, noise: {untitle: 0.25, drop_answers: 0.3, ramble: 0.03, restyle: 0.1}}
  - {<<: *canard, make: fed_back, size: 600}
  - {<<: *canard, make: shortened, size: 150}
  - &qrecc {data: qrecc, avoid: title, noise: {drop_answers: 0.5, ramble: 0.05, restyle: 0.2}}
  - {<<: *qrecc, make: fed_back, size: 150}
  - {<<: *qrecc, make: new_topic, size: 250}
  - {<<: *qrecc, make: shortened, size: 150}
  - {<<: *qrecc, make: short_reply, size: 100}
  - {data: "cast:2021", noise: {drop_answers: 0.7}}
  - &task {data: task, split_by: dialogue_id, noise: {restyle: 0.1}}
  - {<<: *task, make: short_reply, size: 80}
  - &followup {data: followup, rows: "100:", size: 1400, noise: {restyle: 0.4, lengthen: 0.05}}
  - {<<: *followup, make: substituted, size: 600}
  - {<<: *followup, make: new_topic, size: 200}
  - {<<: *followup, make: fed_back, size: 100}
noise: {restyle: 0.35, ramble: 0.04}

dev:
  - {data: canard, split_by: title}
  - {data: canard, split_by: title, make: fed_back, size: 200}
  - {data: task, split: train, split_by: dialogue_id}
  - {data: followup, split: train, rows: ":100"}
  - {data: "cast:2022", split: train, noise: {drop_answers: 0.7}}
  - {data: "cast:2022", split: train, make: new_topic, size: 100, noise: {drop_answers: 0.7}}
  - {data: "cast:2022", split: train, make: fed_back, size: 100, noise: {drop_answers: 0.7}}
  - {data: "cast:2022", split: train, make: short_reply, size: 50, noise: {drop_answers: 0.7}}
metric: bleu4
max_needless_edits: 8

epochs: 4
batch_size: 32
learning_rate: 1.0e-3
head_learning_rate: 1.5e-3
dropout: 0
eval_steps: 1200
