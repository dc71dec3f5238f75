//! The TFHE-rs runner. It takes a run's folder, and reports on standard output in JSON lines.

mod engine;
mod exchange;
mod executor;
#[cfg(feature = "gpu")]
mod gpu;
mod schedule;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use tfhe::shortint::ClassicPBSParameters;

use runner::client::{self, Client, PublicKeys};
use runner::cpu::Cpu;
use runner::files::{self, Circuit, Job, Step};
use runner::tables::Tables;

use engine::{Cores, Engine, Layout};
use executor::Executor;
use schedule::Wire;

/// Cargo.toml pins this version.
const LIBRARY: &str = "TFHE-rs 1.8.2";

fn timed<T>(result: &mut Value, name: &str, work: impl FnOnce() -> T) -> T {
    println!("{}", json!({"step": name}));
    let start = Instant::now();
    let made = work();
    result["seconds"][name] = json!(start.elapsed().as_secs_f64());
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

struct Runner {
    folder: PathBuf,
    job: Job,
    parameters: ClassicPBSParameters,
    result: Value,
}

impl Runner {
    fn keygen(&mut self) -> (Client, PublicKeys) {
        timed(&mut self.result, "keygen", || client::generate_keys(self.parameters))
    }

    fn encrypt(&mut self, client: &mut Client) -> Vec<Wire> {
        let inputs = self.job.inputs.iter();
        timed(&mut self.result, "encrypt", || inputs.map(|&[[value]]| Arc::new(client.encrypt(value))).collect())
    }

    fn evaluate(&mut self, keys: &PublicKeys, inputs: &[Wire]) -> Result<Vec<Wire>> {
        let (job, circuit) = (&self.job, files::read_circuit(&self.folder)?);
        let executor = timed(&mut self.result, "prepare", || prepare(job, &circuit, keys))?;

        println!("{}", json!({"step": "eval"}));
        let report = |done| println!("{}", json!({"step": "eval", "done": done, "total": circuit.operations.len()}));
        let (start, mut samples) = (Instant::now(), Vec::new());
        let evaluation = loop {
            let evaluation = executor.evaluate(inputs, report);
            samples.push(evaluation.seconds);
            if samples.len() >= job.repeats || start.elapsed().as_secs_f64() >= job.repeat_seconds {
                break evaluation;
            }
        };
        self.result["samples"] = json!(samples);
        self.result["barriers"] = json!(evaluation.barriers);
        self.result["waves"] = json!(evaluation.waves);
        self.result["bytes"]["peak_rss"] = json!(peak_rss()?);
        if job.measures_raw_rate {
            self.result["raw_rate"] = json!(inputs.first().and_then(|input| executor.raw_rate(input)));
        }
        Ok(evaluation.outputs)
    }

    fn decrypt(&mut self, client: &Client, ciphertexts: &[Wire]) {
        let wanted = ciphertexts.iter().zip(&self.job.outputs);
        let outputs: Vec<_> = timed(&mut self.result, "decrypt", || {
            wanted.map(|(output, slots)| vec![client.decrypt(output); slots.len()]).collect()
        });
        self.result["outputs"] = json!(outputs);
    }

    fn take_all_steps(&mut self) -> Result<()> {
        let (mut client, keys) = self.keygen();
        let inputs = self.encrypt(&mut client);
        let outputs = self.evaluate(&keys, &inputs)?;
        self.decrypt(&client, &outputs);

        for (part, count) in
            [("keys", keys.bytes()), ("inputs", total_bytes(&inputs)), ("outputs", total_bytes(&outputs))]
        {
            self.result["bytes"][part] = json!(count);
        }
        let squared_noise: f64 = outputs.iter().map(|output| client.noise(output).powi(2)).sum();
        self.result["noise_variance"] = json!(squared_noise / outputs.len().max(1) as f64);
        Ok(())
    }

    fn take_one_step(&mut self, step: Step) -> Result<()> {
        let (folder, parameters, count) = (self.folder.clone(), self.parameters, self.job.ciphertexts);
        let given = || exchange::load_ciphertexts(&folder, &parameters, count);
        match step {
            Step::Keygen => {
                let (client, keys) = self.keygen();
                exchange::save_keys(&folder, &client, &keys)
            }
            Step::Encrypt => {
                exchange::save_ciphertexts(&folder, &self.encrypt(&mut exchange::load_client(&folder, parameters)?))
            }
            Step::Eval => {
                let keys = exchange::load_public_keys(&folder, parameters)?;
                exchange::save_ciphertexts(&folder, &self.evaluate(&keys, &given()?)?)
            }
            Step::Decrypt => {
                let (client, ciphertexts) = (exchange::load_client(&folder, parameters)?, given()?);
                if let Some(spent) = ciphertexts.iter().position(|ciphertext| client.is_spent(ciphertext)) {
                    return Err(exchange::refusal(
                        "in",
                        &format!("the noise budget of ciphertext {} is spent", spent + 1),
                    ));
                }
                self.decrypt(&client, &ciphertexts);
                Ok(())
            }
        }
    }
}

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).context("usage: runner FOLDER")?);
    let job = files::read_job(&folder)?;
    let parameters = client::parameter_set(&job.params.parameter_set)?;
    // Key generation is parallel inside the library, and gets no more threads than evaluation does.
    rayon::ThreadPoolBuilder::new().num_threads(job.threads).build_global()?;

    let mut runner = Runner { folder, job, parameters, result: json!({"library": LIBRARY}) };
    match runner.job.step {
        Some(step) => runner.take_one_step(step)?,
        None => runner.take_all_steps()?,
    }
    println!("{}", json!({"result": runner.result}));
    Ok(())
}
