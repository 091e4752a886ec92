//! The init steps that put the listener into Keycloak's image.
//!
//! `stage` copies the jar and the installer into a shared volume. `install` runs that installer in
//! Keycloak's own image, with its environment and mounts, and leaves the folders that Keycloak mounts.

use serde_json::{Value, json};

use super::additions::items;
use crate::names::{annotation, container};

const VOLUME: &str = "auditwire-listener";
const WORK_DIR: &str = "/auditwire";
const JAR: &str = "/usr/share/auditwire/auditwire-keycloak.jar";
const HOME: &str = "/opt/keycloak";
const BITNAMI_HOME: &str = "/opt/bitnami/keycloak";

/// The folders that a build changes: the installer's name for each, and its place under the home.
const FOLDERS: [(&str, &str); 2] = [("providers", "providers"), ("quarkus", "lib/quarkus")];
const INHERITED: [&str; 7] =
    ["image", "imagePullPolicy", "env", "envFrom", "resources", "securityContext", "workingDir"];

pub struct Plan {
    pub stage: Value,
    pub install: Value,
    pub volume: Value,
    /// For Keycloak's container.
    pub mounts: Vec<Value>,
}

pub fn plan(pod: &Value, keycloak: &Value, mut stage: Value, warnings: &mut Vec<String>) -> Plan {
    let work_mount = json!({"name": VOLUME, "mountPath": WORK_DIR});
    let tools = format!("{WORK_DIR}/tools");
    stage["command"] = json!(["auditwire-installer", "stage", JAR, tools]);
    stage["volumeMounts"] = json!([work_mount]);

    let home = home(pod, keycloak, warnings);
    let mut args = vec![format!("--home={home}"), format!("--work={WORK_DIR}")];
    let mut install_mounts = items(&keycloak["volumeMounts"]).to_vec();
    let mut mounts = Vec::new();
    for (name, folder) in FOLDERS {
        let path = format!("{home}/{folder}");
        let access = match install_mounts.iter_mut().find(|mount| mount_path(mount) == path) {
            None => {
                mounts.push(json!({"name": VOLUME, "mountPath": path, "subPath": name}));
                "copy"
            }
            // Two mounts cannot share a path, so the pod's own volume must take the change.
            Some(mount) if is_empty_dir(pod, &mount["name"]) => {
                mount["readOnly"] = json!(false);
                mount["recursiveReadOnly"] = Value::Null;
                "in-place"
            }
            Some(_) => "fixed",
        };
        args.push(format!("--{name}={access}"));
    }
    install_mounts.push(work_mount);

    let mut install = json!({
        "name": container::INSTALL,
        // It brings its own loader and C library, so it runs whatever the image is built on.
        "command": [format!("{tools}/loader"), "--library-path", tools, format!("{tools}/installer"), "install"],
        "args": args,
        "volumeMounts": install_mounts,
    });
    for field in INHERITED {
        if let Some(value) = keycloak.get(field) {
            install[field] = value.clone();
        }
    }
    Plan { stage, install, volume: json!({"name": VOLUME, "emptyDir": {}}), mounts }
}

fn home<'a>(pod: &'a Value, keycloak: &Value, warnings: &mut Vec<String>) -> &'a str {
    match pod["metadata"]["annotations"][annotation::KEYCLOAK_HOME].as_str() {
        Some(path) if path.starts_with('/') => return path.trim_end_matches('/'),
        Some(_) => warnings.push(format!("{} is ignored: write an absolute path", annotation::KEYCLOAK_HOME)),
        None => {}
    }
    let is_bitnami = keycloak["image"].as_str().is_some_and(|image| image.contains("bitnami"))
        || items(&keycloak["volumeMounts"]).iter().any(|mount| mount_path(mount).starts_with(BITNAMI_HOME));
    if is_bitnami { BITNAMI_HOME } else { HOME }
}

fn mount_path(mount: &Value) -> &str {
    mount["mountPath"].as_str().unwrap_or_default().trim_end_matches('/')
}

fn is_empty_dir(pod: &Value, volume_name: &Value) -> bool {
    items(&pod["spec"]["volumes"]).iter().any(|volume| volume["name"] == *volume_name && volume["emptyDir"].is_object())
}
