# A conversational role labeller, for `rast evaluate --roles` and the trans-pg-csrl recipe. A batch counts conversations.
system: labeller
encoder: google-bert/bert-base-chinese
encoder_layers: 3
model: {head_size: 256, lowercase: true}

# Our copy has no train split. A tenth of these conversations is held out.
train: [{data: csrl, split: validation}]

epochs: 5
batch_size: 4
learning_rate: 2.0e-4
head_learning_rate: 2.0e-3
eval_steps: 68
