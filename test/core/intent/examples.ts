// Sentences for the offline classifier. They are model-written and model-labelled.
const lines = (text) => text.trim().split(/\n\s*| \| /);

export const EXAMPLES = {
  NEXT: lines(`
    next | continue | Next step, please. | go on | Looks good, go on | LGTM | lgtm, ship it | ✅ | okay proceed | let's move on
    I'm ready for the next one | what's next? | Done. What now? | ok now what | then what? | what do I do now | all done
    the water is boiling, what should I do next? | i have added the flour what is the next step | keep going | carry on
    that looks right to me | finished with this step | skip this one | can we move on? | nice work, next task | on to the next
    tests are green, continue | approved | merge it | contine | yes please go ahead | don't stop, keep going | great job go on
    I'm a bit nervous, but let's continue | there's a typo but go on | go back, no wait, go on | hi, next please | ready to proceed
    I'd like to go to the next stage | you can continue now | moving on | got it, next | step 2 is done
    Okay, I did that. What should I do? | I've mixed them. What do I do with the dough now? | They're in the oven. And now?
    Done, what else? | Got it. Could you tell me the next step? | I have all the parts. How do I start? | Great, what's the first step?
    It's installed now, so what do I need to do after this? | That's in. Is there anything more to do? | Ok done. How do I proceed?
    alright that is finished please give me the next instruction | go to next | next next | Okay, I'm ready. Tell me what to do next.
    The build is green. Where do we go from here? | the pan is hot now. next step?`),
  PREVIOUS: lines(`
    at stage 2 go back | I'm at stage 2 and want to go back
    back | go back | previous | prev | undo that | Undo. | revert the last commit | roll it back | take me back a step
    can we go back to the previous step? | that's wrong, undo it | no, revert that | rewind | let's step back | back up one
    I missed something, go back please | back to the last step | return to the previous stage | try that again | redo this task
    next, actually go back | throw that away | wait go back | undo what you just did | one step back | never mind, go back
    don't continue, go back | I want to go back to step 2 | please roll back those changes
    take that back | this broke the build, revert it | stop, go back | show me the previous step again
    go back to what we did before | let's revisit the earlier step | nope, roll this one back | can you undo it`),
  EXIT: lines(`
    quit | exit | stop | :q | stop for today | let's call it a day | I'm done for today | bye | goodbye, and thanks
    that's all, thanks | cancel | abort the run | I have to go | pause here | see you tomorrow | good night | never mind
    I'm exhausted, let's stop | looks good, but let's stop for now | we can continue tomorrow | get me out of here
    please end this session | I give up | that's enough for now | talk to you later | thanks for your help, bye | forget it
    I want to quit | gotta run | shut it down | wrap it up for tonight | I don't want to do this anymore | it was nice talking to you
    cancel that last thing please | I'd like you to stop what you're doing | no, don't do that, cancel it | would you cancel what I asked for
    I need you to abort this action now | never mind that, I don't need it | actually forget I asked | stop it right there
    please stop speaking to me | cancel my previous command, it's not needed | you can stop now, thanks | quit it already
    that was a great conversation, see you | I have to leave now but thanks | thanks for the chat, I'll be going | bye for now my friend
    it's been a pleasure talking with you | I must say goodbye | I'm going to go now | catch you on the flip side | later gator
    see you again real soon | goodbye to you as well and good luck with it all | I'm done talking to you | no that's everything thanks bye
    that's it, thank you | nothing else, have a good day | I really should be on my way | please hang up | I'm finished with this conversation
    terminate the current operation immediately | stop stop stop | exit out of this`),
  HELP: lines(`
    what's left? | Finished! What is after that? | what comes after this? | what was the previous step?
    help | ? | help me | how do I go back? | how can I quit? | what happens if I say next? | why did it fail? | what changed?
    I don't understand this step | can you explain that again? | what can you do? | what are my options? | I'm stuck
    show me the diff | which tests ran? | how long should I wait? | what do you mean? | where am I? | should I go back?
    is it safe to continue? | does undo delete my files? | how much did that cost? | I have no idea what to do | huh?
    hello, can you help me? | looks good, but why did the first attempt fail? | can I use honey instead? | is it done?
    what does exit do | did the tests pass | I don't know how to continue | before we go on, what changed?
    what sorts of things are you good at | tell me what you know how to do | what subjects are you familiar with | how can you be of use
    what am I allowed to ask | give me a list of what you do | I didn't quite get your last answer | would you put that another way
    please be more precise | what was that supposed to mean | could you go into that further | sorry I missed that, say it again
    how much of the sauce goes in? | how many screws are needed for this? | how long does it need to rest? | what temperature does the oven need to be at?
    I don't have a torque wrench, what can I use? | is it okay to use a smaller pan? | how hot should it be? | I can't make out what you're saying`),
  CARE: lines(`
    I'm worried | this is so frustrating | I feel overwhelmed | I'm scared I'll break production | so tired | ugh
    I'm not feeling well | this bug is driving me crazy | I had a rough day | I feel stupid | nobody cares | I hate this
    I'm nervous about the next step | I'm afraid to go on | I can't take this any more | hi, I'm really stressed
    you make me so angry | that is terrifying | I am very afraid of what comes | I wish I had someone to talk to | I'm not happy at all
    feeling really down today | I could sleep for a week | there is nobody here for me | everything is going wrong for me | I'm dead on my feet
    my hands are trembling | it makes me want to punch a wall | I have never been this sad | life is miserable | so so lonely tonight
    I don't feel good | not great honestly | I'm about to explode | today has worn me out | I'm losing hope | what a horrible day | a little nervous about it`),
  HELLO: lines(`
    hello | hi there | Hey! | good morning | howdy | how are you? | hey, how's it going? | nice to meet you | what's up
    hello again | yo | I'm back | my name is on the ticket, hi | hope you're well | are you there?
    hello there, it's good to be here | hey what's going on with you | how's your day been so far | hi how is everything with you today
    how've you been | what's happening, friend | I'd like to know how you're doing | good evening to you my dear assistant | are you having a good day
    hey there how's tricks | heya buddy | tell me how things are | well hello | you doing all right? | how is the bot today | hi, I have a question`),
  UNKNOWN: lines(`
    got it, thanks | 👍 | skip the next one | please skip the next task
    banana | ok | yes | no | 42 | don't go back | do not continue | don't stop | I don't want to quit | not yet | I'm not done
    never undo my work | let's not move on | the next release is in May | my back hurts | the bus stop is far | we use Next.js
    the process should exit with code 1 | add a cancel button | the previous owner left | go on, but fix the typo first
    if the tests pass, continue | continue when I say so | maybe go back | she said: stop | go back and then continue
    looks good but the title is wrong | next, wait | almost done | stop using tabs | quit the editor and open a shell
    what is the capital of Peru? | book a table for two | my notes go back years | continue, just kidding | go to step 9
    it looks wrong | I'm not worried | go to the last step | cancel my dentist appointment | don't say goodbye | the loop should continue
    you forgot to stop it | it will not stop | I told you not to cancel | I want to talk about the next release | I feel great
    I'm so close | cancel my flight to Rome | we had to abort it | the tests never finished | stop the server before the test`),
};
