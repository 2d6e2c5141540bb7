# Go on from a trained model, with sentence BLEU as the reward (Eq. 12 and 13 of the RaST paper).
start_from: zh
lora: {rank: 24, alpha: 32}
rl: {rewards: [bleu], rl_weight: 0.5, baseline: greedy}

train: [{data: rewrite}]
dev: [{data: rewrite}]
complete_share: 0.4

epochs: 1
batch_size: 32
learning_rate: 1.0e-4
dropout: 0
eval_steps: 200
