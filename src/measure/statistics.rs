//! How well scores agree with labels.

/// Each value's rank, where equal values share the mean of theirs.
fn ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut ranks, mut start) = (vec![0.0; values.len()], 0);
    for equal in order.chunk_by(|&a, &b| values[a] == values[b]) {
        equal.iter().for_each(|&at| ranks[at] = start as f64 + (equal.len() - 1) as f64 / 2.0);
        start += equal.len();
    }
    ranks
}

/// Spearman's correlation, unless all values of one side are equal.
pub fn spearman(a: &[f64], b: &[f64]) -> Option<f64> {
    let (middle, a, b) = ((a.len() as f64 - 1.0) / 2.0, ranks(a), ranks(b));
    let sum = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| (x - middle) * (y - middle)).sum::<f64>();
    Some(sum(&a, &b) / (sum(&a, &a) * sum(&b, &b)).sqrt()).filter(|correlation| correlation.is_finite())
}

#[cfg(test)]
mod tests {
    use super::spearman;

    #[test]
    fn ties_share_their_rank() {
        let found = spearman(&[1.0, 2.0, 3.0, 4.0, 5.0], &[5.0, 6.0, 7.0, 8.0, 7.0]).unwrap();
        assert!((found - 0.820_782_68).abs() < 1e-6, "{found}");
        assert_eq!(spearman(&[1.0, 2.0], &[3.0, 3.0]), None);
    }
}
