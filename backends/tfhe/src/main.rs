//! The TFHE-rs runner. It takes a run's folder, and reports on standard output in JSON lines.

mod engine;
mod executor;
#[cfg(feature = "gpu")]
mod gpu;
mod schedule;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use runner::client::{self, PublicKeys};
use runner::cpu::Cpu;
use runner::files::{self, Circuit, Job};
use runner::tables::Tables;

use engine::{Cores, Engine, Layout};
use executor::Executor;
use schedule::Wire;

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

fn total_bytes(ciphertexts: &[Wire]) -> usize {
    ciphertexts.iter().map(|ciphertext| size_of_val(ciphertext.as_slice())).sum()
}

fn prepare<'a>(job: &Job, circuit: &'a Circuit, keys: &'a PublicKeys) -> Result<Executor<'a>> {
    let tables = Tables::new(keys.parameters, circuit);
    let engine: Box<dyn Engine> = match job.params.device.as_str() {
        "cpu" => {
            let layout = job.rehearsed_gpus.map_or(Layout::threads(job.threads), Layout::gpus);
            Box::new(Cores { cpu: Cpu::new(keys), layout })
        }
        #[cfg(feature = "gpu")]
        "gpu" => Box::new(gpu::Gpus::new(keys, &tables)?),
        device => bail!("this runner was not built for the {device}"),
    };
    Ok(Executor::new(circuit, tables, engine))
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
    let executor = step(&mut seconds, "prepare", || prepare(&job, &circuit, &keys))?;

    println!("{}", json!({"step": "eval"}));
    let report = |done| println!("{}", json!({"step": "eval", "done": done, "total": circuit.operations.len()}));
    let (start, mut samples) = (Instant::now(), Vec::new());
    let evaluation = loop {
        let evaluation = executor.evaluate(&inputs, report);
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
    let squared_noise: f64 = evaluation.outputs.iter().map(|output| client.noise(output).powi(2)).sum();
    let mut result = json!({
        "seconds": seconds, "samples": samples, "barriers": evaluation.barriers,
        "outputs": outputs, "bytes": bytes, "library": LIBRARY, "waves": evaluation.waves,
        "noise_variance": squared_noise / evaluation.outputs.len().max(1) as f64,
    });
    if job.measures_raw_rate {
        result["raw_rate"] = json!(executor.raw_rate(&client.encrypt(0)));
    }
    println!("{}", json!({"result": result}));
    Ok(())
}
