// Package executor runs a language model's turn loop: it requests a reply, runs
// the tools that the reply calls, and repeats until the model gives a valid result.
//
// Describe the agent in a [Config], with tools from [NewTool], and call [Run].
// [ContinueConversation] adds the user's next message. After a [Suspension] or a
// crash, [Resume] and [ResumeWithDecisions] continue from a [Checkpoint] in any process.
// The model-checked machines in machine/loop and machine/toolcall decide the order of all steps.
//
// Models for Claude, OpenAI and Gemini are in the module
// github.com/ordain-go/ordain/executor/provider.
//
// [DispatchToolCalls], [GateSubmission], [HeldOutPartition] and the other
// building blocks of the loop are exported for use in custom loops.
package executor
