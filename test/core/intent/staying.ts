// Words that must not move anybody, and some that must. They are model-written and model-labelled.
const lines = (text) => text.trim().split(/\n\s*| \| /);

export const QUESTIONS = lines(`
  what's left? | what comes after this? | what's next | how many stages are left | anything else after this | is there anything left to do
  what was the previous step | what came before this one? | tell me what comes next | I wonder what's next | what do I do after tagging
  remind me what the next step is | can I stop here | am I allowed to quit now? | is it ok to stop | ok to stop here | safe to move on
  should we call it a day | are we done | done? | that's it? | next step is what | and then | show me the next step | tell me the next step
  do I have to continue | when can I leave | we're finished, right | so that's all, isn't it | done, what now | any more steps | mind if I stop
  can we move on? | could you go back | shall we continue | can we stop for today? | next? | how about we move on | why don't we go back
  next one is the tag right | stop here or keep going`);

export const AT_WORK = lines(`
  got it, working on it | got it | on it | ok, still doing this | will do | sounds good | sounds good, I'll do that | okay got it thanks
  understood | 👍 | ok | I'm ready | ready, starting now | looks good so far | first part done, doing the rest | got it, give me a minute
  I'll keep going | I'll continue with this | works for me, let me try | all set, running the tests now | I will run | right, let me go ahead
  done reading, starting on it | let me try again | I'll commit it | next, I'll run the tests | looks good, on it | halfway there
  back at it | let me close it | I'll kill the process`);

export const PLAIN_MOVES = lines(`
  next | done | ok that's done, move on | got it, next | let's continue | moving on | looks good, nice work | tests pass, done | keep going
  go back | undo what you did | back to where we were | stop for today | I'll stop here | I'm leaving | I have to go | I'll continue tomorrow`);
