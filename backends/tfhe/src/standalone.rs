//! The client of a project from `t2 compile`: reads the inputs, runs the generated code and prints.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::client::{Ciphertext, generate_keys, parameter_set};
use crate::evaluator::Evaluator;
use crate::files::read_circuit;

pub struct Program {
    inputs: Vec<Ciphertext>,
    wires: Vec<Option<Ciphertext>>,
    /// The time at which evaluation started, then the time of each barrier.
    marks: Vec<Instant>,
}

impl Program {
    pub fn input(&self, index: usize) -> Ciphertext {
        self.inputs[index].clone()
    }

    pub fn wire(&self, index: usize) -> &Ciphertext {
        self.wires[index].as_ref().expect("a wire is used only after it is computed")
    }

    pub fn set(&mut self, index: usize, ciphertext: Ciphertext) {
        self.wires[index] = Some(ciphertext);
    }

    pub fn free(&mut self, index: usize) {
        self.wires[index] = None;
    }

    pub fn barrier(&mut self) {
        self.marks.push(Instant::now());
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}

/// Parses an integer into whether it is at least zero, and its two's complement. Such pairs sort as the integers do.
fn integer(value: &Value) -> Option<(bool, u128)> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let digits = text.strip_suffix(".0").unwrap_or(&text);
    digits.parse().map(|word| (true, word)).or(digits.parse::<i128>().map(|word| (word >= 0, word as u128))).ok()
}

fn read_input(declared: &Value, value: &Value, depth: usize, place: &str, secrets: &mut Vec<u128>) -> Result<()> {
    let (shape, lanes) = (list(&declared["shape"]), index(&declared["lanes"]));
    if depth < shape.len() || (depth == shape.len() && lanes > 0 && value.is_array()) {
        let length = shape.get(depth).map_or(lanes, index);
        ensure!(value.is_array() && list(value).len() == length, "input {place} must be a list of {length} values");
        let mut items = list(value).iter().enumerate();
        return items
            .try_for_each(|(i, item)| read_input(declared, item, depth + 1, &format!("{place}[{i}]"), secrets));
    }
    let number = integer(value)
        .with_context(|| format!("input {place} is not an exact number; quote integers beyond 64 bits"))?;
    if let (Some(low), Some(high)) = (integer(&declared["low"]), integer(&declared["high"])) {
        ensure!(
            (low..=high).contains(&number),
            "input {place} is outside its range {}..{}",
            declared["low"],
            declared["high"]
        );
    }
    secrets.extend(std::iter::repeat_n(number.1, if depth == shape.len() { lanes.max(1) } else { 1 }));
    Ok(())
}

fn show(layout: &Value, event: &Value, digits: &mut impl Iterator<Item = u64>) -> String {
    let width = index(&event["width"]);
    let step = layout["params"]["digit_bits"].as_u64().unwrap_or(1) as usize;
    let word: u128 = (0..width).step_by(step).zip(digits).map(|(position, digit)| u128::from(digit) << position).sum();
    if layout["print"]["bits"] == true {
        format!("{word:0width$b}")
    } else if event["signed"] == true {
        (((word << (128 - width)) as i128) >> (128 - width)).to_string()
    } else {
        word.to_string()
    }
}

fn print(layout: &Value, decrypted: &[u64], marks: &[Instant]) {
    let mut digits = list(&layout["readings"])
        .iter()
        .map(|reading| reading.as_u64().unwrap_or_else(|| decrypted[index(&reading[0])]));
    for event in list(&layout["events"]) {
        if let Some(text) = event["text"].as_str() {
            let values: Vec<_> = (0..index(&event["count"])).map(|_| show(layout, event, &mut digits)).collect();
            println!("dec({text}) = {}{}", values.join(" "), if event["batched"] == true { " " } else { "" });
        } else if event["time"].is_array() {
            let mark = |end: usize| marks[if marks.len() > 2 { index(&event["time"][end]) } else { end }];
            println!("Time: {}ms", (mark(1) - mark(0)).as_millis());
        } else {
            let public = |value: &Value| match (value.as_f64(), layout["print"]["digits"].as_u64()) {
                (Some(real), Some(digits)) if value.is_f64() => format!("{real:.*}", digits as usize),
                _ => value.to_string(),
            };
            println!("{}", list(&event["public"]).iter().map(public).collect::<Vec<_>>().join(" "));
        }
    }
}

fn read_json(path: &str) -> Result<Value> {
    serde_json::from_slice(&std::fs::read(path).with_context(|| format!("cannot read {path}"))?)
        .context(path.to_owned())
}

/// Runs the program from the project's folder. The one argument is the JSON file of inputs.
pub fn run(parts: &[fn(&Evaluator, &mut Program)]) -> Result<()> {
    let layout = read_json("client.json")?;
    let given = read_json(&std::env::args().nth(1).unwrap_or("inputs.json".into()))?;
    let mut secrets = Vec::new();
    for declared in list(&layout["declarations"]).iter().filter(|declared| !declared["first_secret"].is_null()) {
        let name = declared["name"].as_str().unwrap_or_default();
        let value = given.get(name).with_context(|| format!("input {name} was not supplied"))?;
        read_input(declared, value, 0, name, &mut secrets)?;
    }

    let circuit = read_circuit(Path::new("."))?;
    let (mut client, keys) =
        generate_keys(parameter_set(layout["params"]["parameter_set"].as_str().unwrap_or_default())?);
    let digit = |input: &Value| {
        let mask = (1 << input["width"].as_u64().unwrap_or(1)) - 1;
        (secrets[index(&input["secrets"][0][0])] >> index(&input["bits"][0][0])) as u64 & mask
    };
    let inputs = list(&layout["inputs"]).iter().map(|input| client.encrypt(digit(input))).collect();
    let mut program = Program { inputs, wires: vec![None; circuit.operations.len()], marks: Vec::new() };

    let evaluator = Evaluator::new(&keys, &circuit);
    program.barrier();
    parts.iter().for_each(|part| part(&evaluator, &mut program));
    program.barrier();

    let decrypted: Vec<_> = circuit.outputs.iter().map(|&output| client.decrypt(program.wire(output))).collect();
    print(&layout, &decrypted, &program.marks);
    Ok(())
}
