# Adapt the bundled model of your rows' language, or any --model: rast train finetune --data rows.csv
start_from: auto
# A start model's bonus suits its own rows. Where the model is unsure of a span, it would favour the longest.
model: {length_bonus: 0}
lora: {rank: 24, alpha: 32}

# Complete rows are made from yours until they are this share, so that the model keeps its hands off them.
complete_share: 0.4
noise: {lengthen: 0.1}
# The nearest that the tags can come to an LLM's paraphrase may be garbled. Such rows still count in the dev set.
uncovered: drop
metric: right

epochs: 3
batch_size: 16
learning_rate: 2.0e-4
eval_steps: 200
