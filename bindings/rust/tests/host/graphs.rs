use opdock::{Code, DType, Device, Fallback, Graph, Tensor};

use crate::support::{mock, refused, vector};

/// Of `x` and `k`: `x * k + 1`.
const AFFINE: &str = r#"{"format": "opdock.graph", "version": 1, "inputs": ["x", "k"],
  "constants": [{"name": "one", "dtype": "int64", "adapts": true, "shape": [], "values": [1]}],
  "nodes": [
    {"id": 0, "op": "core.multiply", "version": 1, "inputs": ["x", "k"], "outputs": ["product"]},
    {"id": 1, "op": "core.add", "version": 1, "inputs": ["product", "one"], "outputs": ["sum"]}],
  "outputs": [{"name": "y", "value": "sum"}]}"#;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/graph_v1.json");

#[test]
fn a_graph_runs_a_sample_and_a_batch() {
    let graph = Graph::from_json(AFFINE).unwrap().clone();
    assert_eq!(graph.inputs().iter().map(|input| &input.name).collect::<Vec<_>>(), ["x", "k"]);
    let (x, k) = (vector(&[1, 2]), vector(&[10]));
    assert_eq!(graph.run(&[&x, &k]).unwrap().to_vec::<i32>().unwrap(), [11, 21]);
    let run = graph.call().device(mock(1)).fallback(Fallback::Allow);
    let ys = run.run_batch(&[&[&x, &k], &[&k]]).unwrap();
    assert_eq!((ys[1].device(), ys[1].to_vec::<i32>().unwrap()), (mock(1), vec![101]));
    assert!(graph.explain(mock(1)).unwrap().contains("by fallback"));
    refused(run.fallback(Fallback::Error).run(&[&x, &k]), Code::Unsupported, "(node 0)");
    refused(graph.run(&[&x]), Code::Type, "the graph has 2");
}

#[test]
fn random_values_follow_the_key() {
    let graph = Graph::load(STORED).unwrap();
    let image = Tensor::zeros(DType::UINT8, &[40, 60, 3], Device::CPU).unwrap();
    let boxes = |epoch, indices| {
        let run = graph.call().seed(7).epoch(epoch).indices(indices);
        let outputs = run.run_batch_all(&[&[&image]]).unwrap();
        outputs[1].iter().map(|one| one.to_vec::<i32>().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(boxes(0, &[4, 9])[1], boxes(0, &[9])[0]);
    assert_ne!(boxes(0, &[9]), boxes(1, &[9]));
    refused(graph.run(&[&image]), Code::Type, "use run_all");
}

#[test]
fn bad_files_are_named() {
    refused(Graph::load("missing.json"), Code::NotFound, "missing.json");
    refused(Graph::from_json(AFFINE.replace("core.add", "core.ad")), Code::NotFound, "(node 1)");
}
