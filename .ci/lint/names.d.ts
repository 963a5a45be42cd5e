/** What `apic doc` writes into `names.js`. */
declare const NAMES: [name: string, kind: string, address: string, summary: string][];
