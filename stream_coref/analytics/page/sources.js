// Where calls come from. `watch` reports the summaries and a status whenever they change; `load` gives a transcript.

function unpack(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

const reportSource = {
  nothingYet: byId("summaries") ? "This report holds no calls." : "This report was cut short. Write it again.",
  watch: async (report) => report(byId("summaries") ? await unpack("summaries") : [], "Report"),
  load: (summary) => unpack(`call-${summary.position}`),
};

const liveSource = {
  nothingYet: "Waiting for the first call.",

  async watch(report) {
    let board = { revision: "", calls: [] };
    for (;;) {
      try {
        board = await this.ask(`calls?after=${board.revision}`); // answered when there is news
        report(board.calls, board.following ? "Live" : "Waiting for Kafka");
      } catch {
        board.revision = "";
        report(board.calls, "Reconnecting");
      }
      await new Promise((resume) => setTimeout(resume, board.revision ? 400 : 2000));
    }
  },

  load(summary) {
    return this.ask(`call?id=${encodeURIComponent(summary.id)}`);
  },

  async ask(path) {
    for (;;) {
      const headers = { Authorization: `Bearer ${sessionStorage.token ?? ""}` };
      const response = await fetch(path, { headers });
      if (response.ok) return response.json();
      if (response.status !== 401) throw new Error(`the viewer answered ${response.status}`);
      if ("token" in sessionStorage) byId("sign-in").querySelector("h2").textContent = "That is not the token";
      byId("token").value = "";
      byId("sign-in").showModal();
      await new Promise((resume) => byId("sign-in").addEventListener("close", resume, { once: true }));
      sessionStorage.token = byId("token").value;
    }
  },
};
