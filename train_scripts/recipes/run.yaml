# RUN: BERT under a U-Net that predicts an edit matrix.
system: run
encoder: google-bert/bert-base-chinese
model: {head_size: 256, connectives: 32, lowercase: true}

train: [{data: rewrite}]
dev: [{data: rewrite}]
metric: em

epochs: 20
batch_size: 32
learning_rate: 3.0e-5
head_learning_rate: 3.0e-3
