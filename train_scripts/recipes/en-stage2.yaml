# Stage two of the bundled `en` model, with more real utterances that are complete. Run `en` first, with its default
# output folder.
start_from: runs/en/adapter
# No length bonus: it gains a little BLEU, but in a long answer it makes a doubtful span run on for sentences.
model: {allow_repeats: false}
lora: {rank: 48, alpha: 64}

train:
  - &canard {data: canard, split: validation, split_by: title, size: 700, noise: {untitle: 0.25, drop_answers: 0.3, restyle: 0.1}}
  - {<<: *canard, make: fed_back, size: 1000}
  - &qrecc {data: qrecc, avoid: title, size: 450, noise: {drop_answers: 0.5, ramble: 0.05, restyle: 0.2}}
  - {<<: *qrecc, make: fed_back, size: 100}
  - {<<: *qrecc, make: new_topic, size: 60}
  - {data: "cast:2021", size: 80, noise: {drop_answers: 0.7}}
  - {data: task, split_by: dialogue_id, size: 450, noise: {restyle: 0.1}}
  - &followup {data: followup, rows: "100:", size: 300, noise: {restyle: 0.4, lengthen: 0.05}}
  - {<<: *followup, make: substituted, size: 100}
noise: {restyle: 0.35, ramble: 0.04}

dev:
  - {data: canard, split_by: title}
  - {data: canard, split_by: title, make: fed_back, size: 400}
  - {data: task, split: train, split_by: dialogue_id}
  - {data: followup, split: train, rows: ":100"}
  - {data: "cast:2022", split: train, noise: {drop_answers: 0.7}}
  - {data: "cast:2022", split: train, make: new_topic, size: 100, noise: {drop_answers: 0.7}}
  - {data: "cast:2022", split: train, make: fed_back, size: 100, noise: {drop_answers: 0.7}}
  - {data: "cast:2022", split: train, make: short_reply, size: 50, noise: {drop_answers: 0.7}}
metric: bleu4
max_needless_edits: 3

seed: 1
epochs: 1
batch_size: 32
learning_rate: 3.0e-4
head_learning_rate: 5.0e-4
dropout: 0
