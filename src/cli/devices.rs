use serde_json::json;

use super::bench::DeviceArgs;
use super::{Format, Ui};
use crate::device::Choice;
use crate::error::{Result, Status};
use crate::node::inventory::{self, Card, Cpu};
use crate::report::Table;
use crate::spelling::Bytes;

/// List the CPU and each GPU, or say why there is none
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let choice = args.device.device;
    let found = choice.ordinals().and_then(|ordinals| ordinals.into_iter().map(inventory::card).collect());
    let (gpus, no_gpu): (Vec<Card>, Option<String>) = match found {
        Ok(gpus) => (gpus, None),
        Err(error) if choice == Choice::Auto => (Vec::new(), Some(error.message)),
        Err(error) => return Err(error),
    };
    let cpu = inventory::cpu();
    if ui.format == Format::Json {
        ui.json("devices", json!({"cpu": cpu, "gpus": gpus, "no_gpu": no_gpu}), &[])?;
        return Ok(Status::Yes);
    }
    ui.table(&table(&cpu, &gpus, ui.format == Format::Csv))?;
    match no_gpu.map(|reason| format!("no GPU: {reason}")) {
        Some(text) if ui.format == Format::Csv => ui.note(text),
        Some(text) => ui.line(text)?,
        None => {}
    }
    Ok(Status::Yes)
}

fn table(cpu: &Cpu, gpus: &[Card], exact: bool) -> Table {
    let memory = |bytes: u64| if exact { bytes.to_string() } else { Bytes(bytes.into()).to_string() };
    let mut table =
        Table::new(["device", "name", "memory", "threads", "capability", "peak GB/s", "driver", "CUDA", "PCI", "UUID"]);
    let cells = ["cpu".to_owned(), cpu.name.clone(), memory(cpu.memory_bytes), cpu.threads.to_string()];
    table.row(cells.into_iter().chain(<[String; 6]>::default()));
    for gpu in gpus {
        table.row([
            &gpu.device,
            &gpu.name,
            &memory(gpu.memory_bytes as u64),
            "",
            &gpu.compute_capability,
            &gpu.peak_gb_per_s.map(|peak| peak.to_string()).unwrap_or_default(),
            gpu.driver.as_deref().unwrap_or_default(),
            &gpu.cuda,
            &gpu.pci_address,
            &gpu.uuid,
        ]);
    }
    table
}
