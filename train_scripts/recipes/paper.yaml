# The RaST paper's model and optimiser (sections 5 and 6.1). It wants a GPU.
# The paper gives no batch size or number of epochs: those two are our choice.
encoder: google-bert/bert-base-chinese
model: {max_spans: 1, connectives: 0, lowercase: true}

train: [{data: rewrite}]
dev: [{data: rewrite}]
uncovered: drop
occurrences: 1

epochs: 20
batch_size: 32
learning_rate: 3.0e-5
weight_decay: 0
