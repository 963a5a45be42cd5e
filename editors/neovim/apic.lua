-- Starts apic's language server for .api files. Copy this to ~/.config/nvim/plugin/.

local clients = {}

vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, {
  pattern = "*.api",
  callback = function(event)
    vim.bo[event.buf].filetype = "apic"
    vim.bo[event.buf].commentstring = "// %s"
    vim.bo[event.buf].omnifunc = "v:lua.vim.lsp.omnifunc"
    local root = vim.fn.getcwd()
    clients[root] = clients[root] or vim.lsp.start_client({ name = "apic", cmd = { "apic", "lsp" }, root_dir = root })
    vim.lsp.buf_attach_client(event.buf, clients[root])
  end,
})
