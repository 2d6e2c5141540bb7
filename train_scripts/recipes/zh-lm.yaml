# A small Chinese GPT-2 for the rl-gpt2 recipe. It sees no Restoration row, which keeps that a transfer test.
system: language-model
encoder: google-bert/bert-base-chinese

train: [{data: rewrite}]
dev: [{data: rewrite}]

epochs: 2
batch_size: 64
device_batch_size: 64
learning_rate: 1.0e-3
