# Go on from a trained model, with a retriever as the reward: rast train rl-retrieval --data ROWS --corpus PASSAGES
start_from: en-small
lora: {rank: 48, alpha: 64}
frozen_layers: 3
# Samples of one row differ by little in nDCG, so the RL term needs most of the weight to match the tagging loss.
rl: {rewards: [retrieval], rl_weight: 0.9, baseline: leave_one_out, num_generations: 16, beta: 0.01}

# The rows of --data join these, which hold the model to rewrites that read well.
train: [{data: "chat:en", size: 1000}]
short_windows: [64, 80, 96, 96, 128]

dev: [{data: "chat:en"}]
metric: right
max_needless_edits: 4

epochs: 2
batch_size: 16
learning_rate: 2.0e-4
eval_steps: 5000
