# All of DIR. Score it with: rast evaluate --model runs/dir --data dir --by category
encoder: google-bert/bert-base-uncased
model: {max_spans: 3, connectives: 32, hints: true, change_head: true}

train: [{data: "dir", split_by: db_id}]
# DIR has no test split, so its dev split is kept for scoring, and every eighth training database is our dev.
dev: [{data: "dir", split: train, split_by: db_id}]
metric: bleu4

epochs: 10
batch_size: 32
learning_rate: 5.0e-5
head_learning_rate: 5.0e-4
