# An LSTM encoder and a GRU decoder with attention. Only the encoder's tokenizer is used.
system: seq2seq
encoder: google-bert/bert-base-chinese
model: {head_size: 256, lowercase: true}

train: [{data: rewrite}]
dev: [{data: rewrite}]
metric: bleu4

epochs: 20
batch_size: 32
learning_rate: 2.0e-3
head_learning_rate: 2.0e-3
