//! Runs an ONNX graph on tokenized text.

use std::sync::Arc;

use rayon::prelude::*;
use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool};
use rten_tensor::prelude::*;
use rten_tensor::{NdTensor, Tensor};
use tokenizers::{Encoding, PostProcessor, Tokenizer, TruncationDirection, TruncationParams};

use super::files::About;
use super::{Piece, unsuitable};
use crate::error::{Error, Result};

/// A batch has about this many tokens, which keeps its activations in the processor's cache.
const BATCH_TOKENS: usize = 384;
/// A quotation mark or a rare character is often unknown, and hides little.
const TOKENS_PER_UNKNOWN: usize = 5;
const INPUTS: [&str; 4] = ["input_ids", "token_type_ids", "attention_mask", "position_ids"];

/// A graph and its tokenizer.
pub(super) struct Network {
    model: Model,
    /// Each input, with its place in `INPUTS`.
    inputs: Vec<(NodeId, usize)>,
    output: NodeId,
    tokenizer: Tokenizer,
    /// For a tagger, the tokens of a window, and how many of them it shares with the next.
    window: Option<(usize, usize)>,
    /// Workers run a batch each, on pools of one thread. That is faster than sharing out each product of matrices.
    workers: ThreadPool,
}

pub(super) fn check() -> Result<()> {
    Ok(())
}

impl Network {
    pub fn load(about: &About, threads: usize) -> Result<Self> {
        let fail = |problem: String| unsuitable(&about.folder, problem);
        let (model, tokenizer) = std::thread::scope(|scope| {
            let tokenizer = scope.spawn(|| Tokenizer::from_file(about.folder.join("tokenizer.json")));
            let model = ModelOptions::with_all_ops().prepack_weights(true).load_file(&about.graph);
            (model, tokenizer.join().unwrap_or_else(|_| Err("it is malformed".into())))
        });
        let model = model.map_err(|error| fail(format!("its ONNX file cannot be used ({error}); export it again")))?;
        let mut tokenizer =
            tokenizer.map_err(|error| fail(format!("its tokenizer.json cannot be used ({error}); export it again")))?;
        // A tagger's text is cut into windows afterwards, since truncating here stops at the first.
        let truncation = TruncationParams { max_length: about.max_tokens, ..Default::default() };
        let truncation = Some(truncation).filter(|_| !about.is_tagger());
        tokenizer.with_padding(None).with_truncation(truncation).map_err(|error| fail(error.to_string()))?;
        let added = tokenizer.get_post_processor().map_or(0, |marks| marks.added_tokens(false));
        let window = about
            .is_tagger()
            .then(|| (about.max_tokens.saturating_sub(added).max(about.overlap() + 1), about.overlap()));
        let inputs = model.input_ids().iter().map(|&id| {
            let name = model.node_info(id).and_then(|node| node.name()).unwrap_or_default();
            let known = INPUTS.iter().position(|known| *known == name);
            Ok((
                id,
                known.ok_or_else(|| {
                    fail(format!("it has the input {name}, and leitong gives only {}", INPUTS.join(", ")))
                })?,
            ))
        });
        let inputs = inputs.collect::<Result<_>>()?;
        let output = model.find_node("sentence_embedding").or(model.output_ids().first().copied());
        let output = output.ok_or_else(|| fail("its graph has no output".to_owned()))?;
        Ok(Self { inputs, output, model, tokenizer, window, workers: ThreadPool::with_num_threads(threads) })
    }

    /// Whether its tokenizer knows nearly all of a text. To one that does not, different words look the same.
    pub fn can_read(&self, text: &str) -> bool {
        self.tokenizer.encode_fast(text, false).is_ok_and(|encoded| {
            let unknown = ["[UNK]", "<unk>"].map(|token| self.tokenizer.token_to_id(token));
            encoded.get_ids().iter().filter(|&&id| unknown.contains(&Some(id))).count() * TOKENS_PER_UNKNOWN
                <= encoded.len()
        })
    }

    /// A text, or two. A tagger gets as many windows as it takes; any other model only the first.
    pub fn pieces(&self, first: &str, second: Option<&str>) -> Result<Vec<Piece>> {
        let encoded = match (second, self.window) {
            (Some(second), _) => self.tokenizer.encode((first, second), true),
            (None, None) => self.tokenizer.encode(first, true),
            (None, Some((tokens, shared))) => self.tokenizer.encode(first, false).and_then(|mut whole| {
                whole.truncate(tokens, shared, TruncationDirection::Right);
                self.tokenizer.post_process(whole, None, true)
            }),
        };
        let piece = |window: &Encoding| {
            let spans = window.get_offsets().iter().zip(window.get_special_tokens_mask());
            let spans = spans.map(|(&(start, end), &is_added)| (is_added == 0).then_some(start..end)).collect();
            Piece { ids: window.get_ids().to_vec(), types: window.get_type_ids().to_vec(), spans }
        };
        let encoded = encoded.map_err(Error::failed)?;
        Ok(std::iter::once(&encoded).chain(encoded.get_overflowing()).map(piece).collect())
    }

    fn run_batch(&self, pieces: &[&Piece]) -> Result<Vec<Vec<f32>>> {
        thread_local!(static OWN_POOL: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1)));
        let inputs = self.inputs.iter().map(|&(id, kind)| {
            let value = |[row, at]: [usize; 2]| [pieces[row].ids[at], pieces[row].types[at], 1, at as u32][kind] as i32;
            (id, NdTensor::from_fn([pieces.len(), pieces[0].ids.len()], value).into())
        });
        let (inputs, options) =
            (inputs.collect(), RunOptions::default().with_thread_pool(Some(OWN_POOL.with(Arc::clone))));
        let outputs = apart(|| self.model.run(inputs, &[self.output], Some(options)))?.map_err(Error::failed)?;
        let output = outputs.into_iter().next().and_then(|output| Tensor::<f32>::try_from(output).ok());
        let values = output
            .map(|output| output.to_vec())
            .filter(|values| values.len() >= pieces.len() && values.iter().all(|value| value.is_finite()));
        let values = values.ok_or_else(|| Error::failed("the model's output is not finite 32-bit numbers"))?;
        Ok(values.chunks(values.len() / pieces.len()).map(<[f32]>::to_vec).collect())
    }

    /// The output for each piece. Only pieces of one length share a batch: padding would waste time, and would
    /// change what a backward LSTM gives.
    pub fn run(&self, pieces: &[Piece]) -> Result<Vec<Vec<f32>>> {
        let (mut order, len): (Vec<usize>, _) = ((0..pieces.len()).collect(), |at: usize| pieces[at].ids.len());
        order.sort_by_key(|&at| std::cmp::Reverse(len(at)));
        let alike = order.chunk_by(|&a, &b| len(a) == len(b));
        let batches: Vec<&[usize]> =
            alike.flat_map(|alike| alike.chunks((BATCH_TOKENS / len(alike[0]).max(1)).max(1))).collect();
        let run = |batch: &&[usize]| self.run_batch(&batch.iter().map(|&at| &pieces[at]).collect::<Vec<_>>());
        let results =
            apart(|| self.workers.run(|| batches.par_iter().with_max_len(1).map(run).collect::<Result<Vec<_>>>()))??;
        let mut outputs = vec![Vec::new(); pieces.len()];
        order.iter().zip(results.into_iter().flatten()).for_each(|(&at, output)| outputs[at] = output);
        Ok(outputs)
    }
}

/// Runs `work` on a plain thread. A rayon worker that waits on another pool takes up more work meanwhile, without end.
fn apart<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    std::thread::scope(|scope| scope.spawn(work).join()).map_err(|_| Error::failed("the model's runtime failed"))
}
