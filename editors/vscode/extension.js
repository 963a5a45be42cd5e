// Runs `apic lsp`, and starts it afresh when a setting changes.
"use strict";

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function start() {
  const { path, search, allow, warn, deny } = workspace.getConfiguration("apic");
  client = new LanguageClient("apic", { command: path, args: ["lsp"] }, {
    documentSelector: ["file", "untitled"].map(scheme => ({ scheme, language: "api" })),
    initializationOptions: { search, allow, warn, deny },
  });
  return client.start();
}

exports.deactivate = () => client?.isRunning() ? client.stop() : undefined;

exports.activate = context => {
  context.subscriptions.push(workspace.onDidChangeConfiguration(async change => {
    if (!change.affectsConfiguration("apic")) return;
    await exports.deactivate();
    await start();
  }));
  return start();
};
