# The bundled `zh-small`, distilled from `zh`. For another teacher: rast train zh-small --model my-model --data rows.csv
start_from: zh
distil: {layers: 4, width: 256, state_weight: 20, draws: 2}
model: {head_size: 128}

train:
  - {data: rewrite}
  - {data: restoration, split: validation, rows: ":-500", noise: {restyle: 0.15}}
  - {data: chinese_dialogues, unlabelled: true, rows: "100:", size: 600}
  - {data: rewrite, make: fed_back, size: 1500}
  - {data: rewrite, make: new_topic, size: 700}
  - {data: rewrite, make: earlier_turn, size: 700}
  - {data: rewrite, make: short_reply, size: 400}
noise: {drop_turn: 0.08, interrupt: 0.04, lengthen: 0.12, restyle: 0.35}

dev:
  - {data: rewrite, rows: ":600"}
  - {data: restoration, rows: "-500:"}
  - {data: rewrite, make: fed_back, size: 100}
  - {data: rewrite, make: new_topic, size: 80}
  - {data: rewrite, make: short_reply, size: 40}
max_needless_edits: 7

epochs: 6
batch_size: 32
learning_rate: 1.5e-3
weight_decay: 0.05
eval_steps: 850
