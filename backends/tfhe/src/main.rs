//! The TFHE-rs runner. It takes a run's folder, and reports on standard output in JSON lines.

mod executor;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use runner::client::{self, Ciphertext};
use runner::evaluator::Evaluator;
use runner::files;

/// Cargo.toml pins this version.
const LIBRARY: &str = "TFHE-rs 1.8.2";

fn step<T>(seconds: &mut Value, name: &str, work: impl FnOnce() -> T) -> T {
    println!("{}", json!({"step": name}));
    let start = Instant::now();
    let made = work();
    seconds[name] = json!(start.elapsed().as_secs_f64());
    made
}

fn peak_rss() -> Result<usize> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kibibytes = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
    Ok(kibibytes.context("no VmHWM in /proc/self/status")?.parse::<usize>()? * 1024)
}

fn total_bytes(ciphertexts: &[Arc<Ciphertext>]) -> usize {
    ciphertexts.iter().map(|ciphertext| ciphertext.lwe_size().0 * size_of::<u64>()).sum()
}

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).context("usage: runner FOLDER")?);
    let (job, circuit) = (files::read_job(&folder)?, files::read_circuit(&folder)?);
    let parameters = client::parameter_set(&job.params.parameter_set)?;
    // Key generation is parallel inside the library, and gets no more threads than evaluation does.
    rayon::ThreadPoolBuilder::new().num_threads(job.threads).build_global()?;

    let mut seconds = json!({});
    let (mut client, keys) = step(&mut seconds, "keygen", || client::generate_keys(parameters));
    let inputs: Vec<_> =
        step(&mut seconds, "encrypt", || job.inputs.iter().map(|&[[value]]| Arc::new(client.encrypt(value))).collect());
    let evaluator = step(&mut seconds, "prepare", || Evaluator::new(&keys, &circuit.combinations));

    println!("{}", json!({"step": "eval"}));
    let report = |done| println!("{}", json!({"step": "eval", "done": done, "total": circuit.operations.len()}));
    let (start, mut samples) = (Instant::now(), Vec::new());
    let evaluation = loop {
        let evaluation = executor::evaluate(&circuit, &evaluator, &inputs, job.threads, report);
        samples.push(evaluation.seconds);
        if samples.len() >= job.repeats || start.elapsed().as_secs_f64() >= job.repeat_seconds {
            break evaluation;
        }
    };

    let outputs: Vec<_> = step(&mut seconds, "decrypt", || {
        let wanted = evaluation.outputs.iter().zip(&job.outputs);
        wanted.map(|(output, slots)| vec![client.decrypt(output); slots.len()]).collect()
    });
    let bytes = json!({
        "keys": keys.bytes(), "inputs": total_bytes(&inputs),
        "outputs": total_bytes(&evaluation.outputs), "peak_rss": peak_rss()?,
    });
    let result = json!({
        "seconds": seconds, "samples": samples, "barriers": evaluation.barriers,
        "outputs": outputs, "bytes": bytes, "library": LIBRARY,
    });
    println!("{}", json!({"result": result}));
    Ok(())
}
