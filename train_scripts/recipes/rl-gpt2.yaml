# Go on from a trained model, with fluency as the reward. Run zh-lm first, or pass any --language-model.
start_from: zh
lora: {rank: 24, alpha: 32}
rl: {rewards: [fluency], language_model: runs/zh-lm, rl_weight: 0.5, baseline: greedy}

train: [{data: rewrite}]
dev: [{data: rewrite}]
complete_share: 0.4

epochs: 1
batch_size: 32
learning_rate: 1.0e-4
dropout: 0
eval_steps: 200
