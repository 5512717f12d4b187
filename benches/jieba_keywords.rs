//! The peer of `leitong keywords`: jieba-rs's own extractors, on all cores. It writes nothing, which favours it.

use std::error::Error;
use std::fs::File;

use arrow::array::AsArray;
use arrow::compute::cast;
use arrow::datatypes::DataType;
use jieba_rs::{Jieba, KeywordExtract, TextRank, TfIdf};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rayon::prelude::*;

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let [_, method, corpus] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: jieba_keywords tfidf|textrank CORPUS.parquet".into());
    };
    let (jieba, extractor) = rayon::join(Jieba::new, || -> Box<dyn KeywordExtract + Send + Sync> {
        if method == "tfidf" { Box::new(TfIdf::default()) } else { Box::new(TextRank::default()) }
    });
    let batches = ParquetRecordBatchReaderBuilder::try_new(File::open(corpus)?)?.with_batch_size(256).build()?;
    let counts = batches.par_bridge().map(|batch| -> Result<usize, Box<dyn Error + Send + Sync>> {
        let texts = cast(batch?.column_by_name("text").ok_or("there is no column text")?, &DataType::Utf8)?;
        let texts = texts.as_string::<i32>().iter().flatten();
        Ok(texts.map(|text| extractor.extract_keywords(&jieba, text, 10, Vec::new()).len()).sum())
    });
    println!("{} keywords", counts.sum::<Result<usize, _>>()?);
    Ok(())
}
