# The RaST paper's baseline: BERT under a Transformer decoder with a copy mechanism.
system: trans-pg
encoder: google-bert/bert-base-chinese
model: {head_size: 256, lowercase: true}

train: [{data: rewrite}]
dev: [{data: rewrite}]
metric: em

epochs: 20
batch_size: 32
learning_rate: 3.0e-5
head_learning_rate: 1.0e-3
