-- Drives the server as a user would, and prints what the editor then shows.

local function wait(what, condition)
  assert(vim.wait(60000, condition, 10), "timed out waiting for " .. what)
end

local function say(...)
  io.stdout:write(table.concat({ ... }, " "), "\n")
end

local function move_to(line, word)
  vim.api.nvim_win_set_cursor(0, { line, vim.fn.getline(line):find(word, 1, true) - 1 })
end

local ok, problem = pcall(function()
  vim.cmd("edit parts/commands.api")
  wait("diagnostics", function() return #vim.diagnostic.get(0) > 0 end)
  local found = vim.diagnostic.get(0)[1]
  say(found.code, vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col))

  vim.cmd("silent %s/Größee/Größe/")
  wait("the error to go", function() return #vim.diagnostic.get(0) == 0 end)

  move_to(1, "Größe")
  vim.lsp.buf.definition()
  wait("the definition", function() return vim.fn.expand("%:t") == "state.api" end)
  say(vim.fn.expand("%:t"), vim.fn.expand("<cword>"))

  wait("the server", function() return #vim.lsp.buf_get_clients(0) > 0 end)
  vim.lsp.buf.rename("Maß")
  wait("the rename", function() return vim.fn.getline(1):find("Maß") ~= nil end)
  vim.cmd("silent wall")
end)

if not ok then
  io.stderr:write(problem, "\n")
end
vim.cmd(ok and "qall!" or "cquit")
