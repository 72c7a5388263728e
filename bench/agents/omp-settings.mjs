// The settings that keep bare OMP to the scripted model, as roomhost's keep its own.

// OMP can switch these off only by name, and one that stays on may probe a port or fetch a list.
const providers = `
  abliteration aiand aimlapi alibaba-coding-plan alibaba-token-plan amazon-bedrock anthropic apple azure
  baseten bedrock-mantle cerebras charm-hyper cline-pass cloudflare-ai-gateway commandcode coreweave cursor
  deepinfra deepseek devin firepass fireworks github-copilot gitlab-duo gitlab-duo-agent gmi-cloud google
  google-antigravity google-gemini-cli google-vertex groq huggingface kilo kimi-code litellm llama.cpp
  lm-studio local meta minimax minimax-cn minimax-code minimax-code-cn mistral moonshot muse-code nanogpt
  novita nvidia ollama ollama-cloud openai openai-codex opencode-go opencode-zen openrouter qianfan
  qwen-portal sakana siliconflow siliconflow-cn singularityapi-dev singularityapi-tech stepfun synthetic
  together typesafe umans venice vercel-ai-gateway vllm wafer-serverless web xai xai-oauth xiaomi
  xiaomi-token-plan-ams xiaomi-token-plan-cn xiaomi-token-plan-sgp yolo-auto zai zenmux zhipu-coding-plan`;
const configSources = `
  agent-plugins agents claude claude-md claude-plugins cline codex gemini github mcp-json native
  omp-plugins opencode skillshare ssh-json vscode windsurf`;

export const settings = {
  browser: { enabled: false },
  dev: { autoqa: false },
  disabledProviders: `${providers} ${configSources}`.trim().split(/\s+/),
  marketplace: { autoUpdate: "off" },
  mcp: { enableProjectConfig: false },
  power: { sleepPrevention: "off" },
  startup: { checkUpdate: false },
  tools: { approvalMode: "yolo", intentTracing: false },
};

/** @param {{url: string, id: string, key: string, contextWindow: number, maxTokens: number}} model */
export const modelsFile = ({ url, id, key, contextWindow, maxTokens }) => ({
  providers: {
    bench: {
      baseUrl: url,
      api: "openai-completions",
      apiKey: key,
      models: [{ id, input: ["text", "image"], contextWindow, maxTokens }],
    },
  },
});

const acpScript = `mkdir -p ~/.omp/agent && printf %s "$MODELS" >~/.omp/agent/models.yml &&
  printf %s "$SETTINGS" >~/settings.yml && unset MODELS SETTINGS &&
  exec "$0" acp --config ~/settings.yml --model "bench/$MODEL" --no-extensions --no-skills --no-rules --no-lsp`;

/**
 * The keys with which `omp acp` stands for an agent that roomhost does not know.
 * @param {string} program
 * @param {string} id Of the model.
 */
export const ompOverAcp = (program, id) => ({
  command: ["sh", "-c", acpScript, program],
  env: {
    MODEL: "{model}",
    MODEL_KEY: "{relayKey}",
    MODELS: JSON.stringify(modelsFile({ url: "{relayUrl}", id, key: "MODEL_KEY", contextWindow: 200_000, maxTokens: 4096 })),
    SETTINGS: JSON.stringify({ ...settings, tools: { ...settings.tools, xdev: false }, retry: { enabled: false } }),
    OMP_MCP_TIMEOUT_MS: "0",
    OTEL_SDK_DISABLED: "true",
  },
});
