# The RaST paper's CSRL baseline: trans-pg, which also reads the triples of the labeller that `rast train csrl` wrote.
system: trans-pg
labeller: runs/csrl
encoder: google-bert/bert-base-chinese
model: {head_size: 256, lowercase: true}

train: [{data: rewrite}]
dev: [{data: rewrite}]
metric: em

epochs: 20
batch_size: 32
learning_rate: 3.0e-5
head_learning_rate: 1.0e-3
