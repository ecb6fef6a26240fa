//! A toy model whose answer is fixed by its weights.

use std::collections::HashMap;

use candle_core::{DType, Device, Tensor};
use channels_core::agent::{FinishReason, ModelError, Part, PromptMessage, Usage};
use channels_core::{AgentEvent, Prompt, Responder};
use channels_model_local::LocalModel;
use futures_util::TryStreamExt;
use serde_json::{Value, json};
use tempfile::TempDir;

/// The toy's tokens are the 256 bytes, then the start and the end of a message.
pub const END: usize = 257;
const SIZE: usize = 260;

/// A model that follows each token of `chain` with the next one. A prompt ends with a line break.
pub fn toy(chain: &[usize], context: usize) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, json: Value| std::fs::write(folder.path().join(name), json.to_string()).unwrap();
    write(
        "config.json",
        json!({
            "model_type": "llama", "hidden_size": SIZE, "intermediate_size": 2, "vocab_size": SIZE, "num_hidden_layers": 0,
            "num_attention_heads": 130, "rms_norm_eps": 1e-5, "max_position_embeddings": context,
        }),
    );
    write("tokenizer_config.json", json!({ "chat_template": "<|im_start|>{{ role }}<|im_end|>" }));
    let bytes = (0..256).map(|byte| format!("<0x{byte:02X}>"));
    let vocabulary: HashMap<_, _> = bytes.chain(["<|im_start|>".into(), "<|im_end|>".into()]).zip(0..).collect();
    write(
        "tokenizer.json",
        json!({
            "model": { "type": "BPE", "vocab": vocabulary, "merges": [], "byte_fallback": true },
            "decoder": { "type": "Sequence", "decoders": [{ "type": "ByteFallback" }, { "type": "Fuse" }] },
        }),
    );

    let mut head = vec![0f32; SIZE * SIZE];
    chain.windows(2).for_each(|pair| head[pair[1] * SIZE + pair[0]] = 1.0);
    let weights = HashMap::from([
        ("model.embed_tokens.weight", Tensor::eye(SIZE, DType::F32, &Device::Cpu).unwrap()),
        ("model.norm.weight", Tensor::ones(SIZE, DType::F32, &Device::Cpu).unwrap()),
        ("lm_head.weight", Tensor::from_vec(head, (SIZE, SIZE), &Device::Cpu).unwrap()),
    ]);
    candle_core::safetensors::save(&weights, folder.path().join("model.safetensors")).unwrap();
    folder
}

pub fn open(folder: &TempDir) -> LocalModel {
    LocalModel::new(folder.path().to_str().unwrap())
}

/// A conversation in which the user speaks first.
pub fn prompt(lines: &[&str]) -> Prompt {
    let message = |(index, line): (usize, &&str)| match index % 2 {
        0 => PromptMessage::User(vec![Part::Text(line.to_string())]),
        _ => PromptMessage::Assistant { text: line.to_string(), calls: Vec::new(), opaque: Vec::new() },
    };
    let messages = lines.iter().enumerate().map(message).collect();
    Prompt { messages, ..Prompt::default() }
}

/// The pieces of text, and how the step ended.
pub async fn run(model: &LocalModel, lines: &[&str]) -> Result<(Vec<String>, FinishReason, Usage), ModelError> {
    let mut events: Vec<_> = model.step(prompt(lines)).try_collect().await?;
    let Some(AgentEvent::Finish { reason, usage }) = events.pop() else { panic!("no finish") };
    let text = |event| if let AgentEvent::Text(text) = event { Some(text) } else { None };
    Ok((events.into_iter().filter_map(text).collect(), reason, usage))
}
