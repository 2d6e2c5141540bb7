# Adapt the bundled model of your rows' language, or any --model: rast train finetune --data rows.csv
start_from: auto
lora: {rank: 24, alpha: 32}

# Complete rows are made from yours until they are this share, so that the model keeps its hands off them.
complete_share: 0.4
noise: {lengthen: 0.1}

epochs: 3
batch_size: 16
learning_rate: 2.0e-4
eval_steps: 200
